- name: Try @NAMESPACE@.@NAME@
  hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - lookup('@NAMESPACE@.@NAME@', 'world') == 'Hello, world!'
          - query('@NAMESPACE@.@NAME@', 'Ann', 'Bo', greeting='Hi') == ['Hi, Ann!', 'Hi, Bo!']
