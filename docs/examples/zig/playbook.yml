- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - "'hello' | example.zig.fingerprint == '2cf24dba'"
          - "'é' | example.zig.fingerprint(length=64) == 'é' | hash('sha256')"
