;; Spins in its start function.
(module
  (memory (export "memory") 1)
  (func $spin (loop $again (br $again)))
  (start $spin)
  (func $run (export "troupe_run") (param $length i32)))
