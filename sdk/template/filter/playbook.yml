- name: Try @NAMESPACE@.@NAME@
  hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - "'hello' | @NAMESPACE@.@NAME@ == 'hello!'"
          - "'hello' | @NAMESPACE@.@NAME@(suffix='?') == 'hello?'"
