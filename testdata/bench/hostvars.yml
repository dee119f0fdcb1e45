# Many hosts, each with a hundred facts, that read each other's variables.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact:
        cacheable: true
        hardware: "{{ dict(range(100) | map('string') | zip([inventory_hostname] * 100)) }}"
    - assert: {that: "hostvars[groups.all[0]].hardware['7'] == groups.all[0]", quiet: true}
    - assert: {that: "groups.all | map('extract', hostvars, ['hardware', '7']) == groups.all", quiet: true}
      run_once: true
