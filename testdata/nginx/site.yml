- hosts: all
  become: true
  vars: {ansible_user: deploy}
  roles: [site]
