# Three jobs run side by side on this machine, and the play waits for them all.
- name: Run jobs side by side
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the jobs, without waiting
      shell: sleep {{ item }}; echo slept for {{ item }} s
      async: 30
      poll: 0
      loop: [2, 1, 2]
      register: jobs

    - name: Wait until each has finished
      async_status:
        jid: "{{ item.ansible_job_id }}"
      loop: "{{ jobs.results }}"
      loop_control:
        label: "{{ item.ansible_job_id }}"
      register: status
      until: status is finished
      retries: 30
      delay: 1

    - name: Show what they printed
      debug:
        msg: "{{ status.results | map(attribute='stdout') }}"

    - name: Remove their job files
      async_status:
        jid: "{{ item }}"
        mode: cleanup
      loop: "{{ jobs.results | map(attribute='ansible_job_id') }}"
