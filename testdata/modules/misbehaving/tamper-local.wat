;; Sets the local after its own, which metering would add.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (local.set 1 (i32.const 0))))
