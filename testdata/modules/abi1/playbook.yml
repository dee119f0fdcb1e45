- hosts: localhost
  gather_facts: false
  vars:
    values: {z: [1, 1.0, null, é], 2: 123456789012345678901234567890}
  tasks:
    - relay: {op: yaml.parse, message: {text: "[yes]"}}
      register: parsed
    - relay: {op: controller.environment, message: {name: HOME}}
      register: denied
    - store: {path: "{{ playbook_dir }}/stored", text: predicted}
      check_mode: true
      register: predicted
    - store: {path: "{{ playbook_dir }}/stored"}
      register: first
    - store: {path: "{{ playbook_dir }}/stored"}
      register: second
    - store: {path: "{{ playbook_dir }}/touched"}
      async: 60
      register: job
    - debug: {msg: "{{ 1 is judge(code='failed', message='on purpose') }}"}
      ignore_errors: true
      register: refused
    - assert:
        that:
          - values | echo(1, key=2) | string == [values, [1], dict(key=2)] | string
          - (absent | describe)[0] == 'undefined'
          - query('samples')[:4] == [none, true, -9007199254740993, 1.0]
          - none is judge and 1 is not judge
          - parsed.value == [true] and denied.code == 'denied'
          - predicted is changed and first is changed and second is not changed
          - first.stdout.split()[0] == '5'
          - job.rc == 0 and (playbook_dir ~ '/touched') is file
          - "'on purpose' in refused.msg"
