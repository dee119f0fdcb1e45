;; Replies with 4 GiB.
(module
  (import "troupe1" "reply" (func $reply (param i32 i32)))
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (call $reply (i32.const 0) (i32.const -1))))
