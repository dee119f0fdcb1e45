- name: Try @NAMESPACE@.@NAME@
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write a file
      @NAMESPACE@.@NAME@:
        path: "{{ playbook_dir }}/greeting.txt"
        text: hello

    - name: Predict another change
      @NAMESPACE@.@NAME@:
        path: "{{ playbook_dir }}/greeting.txt"
        text: goodbye
      check_mode: true
      diff: true
      register: predicted

    - name: Check that it was only predicted
      assert:
        that:
          - predicted is changed
          - ansible_check_mode or lookup('file', playbook_dir ~ '/greeting.txt') == 'hello'
