;; Grows a table, and traps when it cannot.
(module
  (memory (export "memory") 1)
  (table 1 funcref)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (br_if $again (i32.ge_s (table.grow 0 (ref.null func) (i32.const 1000)) (i32.const 0))))
    (unreachable)))
