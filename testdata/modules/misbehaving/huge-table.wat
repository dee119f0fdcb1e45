;; Starts with a table of 1 GB.
(module
  (memory (export "memory") 1)
  (table 134217728 funcref)
  (func $run (export "troupe_run") (param $length i32)))
