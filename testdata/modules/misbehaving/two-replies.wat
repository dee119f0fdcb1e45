;; Replies twice.
(module
  (import "troupe1" "reply" (func $reply (param i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "{\"ok\":{}}")
  (func $run (export "troupe_run") (param $length i32)
    (call $reply (i32.const 0) (i32.const 9))
    (call $reply (i32.const 0) (i32.const 9))))
