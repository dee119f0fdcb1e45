;; Exits.
(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (call $exit (i32.const 3))))
