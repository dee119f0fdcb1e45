;; Spins in a loop.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (br $again))))
