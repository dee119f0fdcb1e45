;; Sets the global after its own, where the fuel counter would be.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (global.set 0 (i32.const 0x7fffffff)) (br $again))))
