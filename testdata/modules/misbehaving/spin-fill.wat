;; Spends its time in few instructions, each of which fills 64 MiB.
(module
  (memory (export "memory") 1024)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again
      (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x4000000))
      (br $again))))
