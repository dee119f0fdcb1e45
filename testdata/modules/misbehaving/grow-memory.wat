;; Grows its memory and touches all of it.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again
      (memory.fill (i32.shl (memory.grow (i32.const 16)) (i32.const 16)) (i32.const 1) (i32.const 0x100000))
      (br $again))))
