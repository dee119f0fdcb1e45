- name: reload nginx
  service: {name: nginx, state: reloaded}
