- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that: "query('example.wasi.yaml', '[1, yes]', 'port: 22') == [[1, true], {'port': 22}]"
