;; Returns without a reply.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)))
