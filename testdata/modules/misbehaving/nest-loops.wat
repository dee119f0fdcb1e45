;; Nests 200 loops, which takes seconds to compile.
(module
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop loop
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end
    end end end end end end end end end end end end end end end end end end end end))
