site_user: site
site_root: /srv/site
site_port: 8080
