;; Replies with what the last call left: in a global, in its first memory, in
;; memory that it grew, and in a table. A request of two bytes or more fills as
;; many more pages, and one of exactly one byte changes the table.
(module
  (import "troupe1" "reply" (func $reply (param i32 i32)))
  (memory (export "memory") 2)
  (global $kept (mut i32) (i32.const 0))
  (table 1 funcref)
  (data (i32.const 1) "\07")
  (func $start (global.set $kept (i32.const 5)))
  (func (export "_initialize") (i32.store8 (i32.const 5) (i32.add (i32.load8_u (i32.const 5)) (i32.const 1))))
  (start $start)
  (func $run (export "troupe_run") (param $length i32)
    (local $size i32)
    (i32.store8 (i32.const 0) (global.get $kept))
    (i32.store8 (i32.const 2) (local.tee $size (memory.size)))
    (drop (memory.grow (local.get $length)))
    (i32.store8 (i32.const 3) (i32.load8_u (i32.const 0x20000)))
    (i32.store8 (i32.const 4) (ref.is_null (table.get 0 (i32.const 0))))
    (call $reply (i32.const 0) (i32.const 6))
    (global.set $kept (i32.const 99))
    (memory.fill (i32.const 0) (i32.const 99) (i32.shl (memory.size) (i32.const 16)))
    (if (i32.eq (local.get $length) (i32.const 1)) (then (table.set 0 (i32.const 0) (ref.func $run))))))
