;; Has the host do its spinning.
(module
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (memory (export "memory") 128)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (drop (call $random (i32.const 0) (i32.const 0x800000))) (br $again))))
