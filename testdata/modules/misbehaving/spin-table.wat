;; Spins through a table: a tree of indirect calls, with no loop.
(module
  (memory (export "memory") 1)
  (type $step (func (param i32)))
  (table funcref (elem $branch))
  (func $branch (param $n i32)
    (if (local.get $n) (then
      (call_indirect (type $step) (i32.sub (local.get $n) (i32.const 1)) (i32.const 0))
      (call_indirect (type $step) (i32.sub (local.get $n) (i32.const 1)) (i32.const 0)))))
  (func $run (export "troupe_run") (param $length i32)
    (call $branch (i32.const 60))))
