- hosts: localhost
  gather_facts: false
  tasks:
    - name: think
      set_fact: {greeting: hello}
    - name: greet
      command: echo {{ greeting }}
