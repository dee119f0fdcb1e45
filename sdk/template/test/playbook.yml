- name: Try @NAMESPACE@.@NAME@
  hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - "'text' is @NAMESPACE@.@NAME@"
          - "{'any': [1, 2.5]} is @NAMESPACE@.@NAME@"
          - "'' is not @NAMESPACE@.@NAME@"
          - none is not @NAMESPACE@.@NAME@
