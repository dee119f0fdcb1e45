# The default site would take port 80, which a testhost shares with the machine that it runs on.
- name: install nginx without starting it
  apt: {name: nginx-light, update_cache: true, cache_valid_time: 3600, install_recommends: false, policy_rc_d: 101}

- name: drop the default site
  file: {path: /etc/nginx/sites-enabled/default, state: absent}
  notify: reload nginx

- name: add the site's user
  user: {name: "{{ site_user }}", system: true, shell: /usr/sbin/nologin, home: "{{ site_root }}", create_home: false, groups: www-data}

- name: make the site's folder
  file: {path: "{{ site_root }}", state: directory, owner: "{{ site_user }}", group: www-data, mode: "0750"}

- name: write the page
  copy: {content: "hello from {{ site_user }}\n", dest: "{{ site_root }}/index.html", owner: "{{ site_user }}", mode: "0644"}

- name: configure the site
  template: {src: site.conf.j2, dest: /etc/nginx/conf.d/site.conf, mode: "0644"}
  notify: reload nginx

- name: start nginx
  service: {name: nginx, state: started, enabled: true}

- meta: flush_handlers

- name: wait for its port
  wait_for: {port: "{{ site_port }}", timeout: 30}

- name: fetch the page
  uri: {url: "http://127.0.0.1:{{ site_port }}/", return_content: true, use_proxy: false}
  register: page
  failed_when: page.content != 'hello from site\n' or page.x_owner != site_user
