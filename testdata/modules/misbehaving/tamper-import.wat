;; Imports the host's function that gives fuel.
(module
  (import "troupe.meter" "refuel" (func $refuel))
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (call $refuel)))
