;; Does not validate.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (drop (i64.eqz (local.get $length)))))
