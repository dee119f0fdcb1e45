;; Recurses without end.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (call $run (local.get $length))))
