;; Takes references to a function, for each of which an engine may allocate.
(module
  (memory (export "memory") 1)
  (table 1 funcref)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (table.set 0 (i32.const 0) (ref.func $run)) (br $again))))
