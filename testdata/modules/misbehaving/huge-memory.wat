;; Starts with 2 GiB of memory.
(module
  (memory (export "memory") 32768)
  (func $run (export "troupe_run") (param $length i32)))
