# Each SDK's plugin here makes the typed host calls against the real host, and lists what it saw.
- hosts: localhost
  gather_facts: false
  vars:
    answer: 42
  tasks:
    - demo.sdk.calls:
        dir: "{{ playbook_dir }}/made"
      register: calls
    - assert:
        that:
          - calls.seen == wanted
          - chosen == 7
        fail_msg: "{{ calls.seen | to_json }}"
      vars:
        wanted: [file, 416, 3, false, one, 3, "v in", err, "a b", 42, 43, pong, 3, two, out, null, true,
                 "{{ 'abc' | hash('sha1') }}", 5]

    - demo.sdk.calls:
      async: 60
      poll: 0
      register: job
    - demo.sdk.calls:
        job: "{{ job.ansible_job_id }}"
      register: ended
    - assert:
        that: ended.seen == [true, true, true, false]
        fail_msg: "{{ ended.seen | to_json }}"

    - demo.sdk.calls:
        crash: true
      register: crashed
      ignore_errors: true
    - assert:
        that: "'on purpose' in crashed | string"
