---
# awx import --conf.format yaml < credential-types.yml
credential_types:
  - name: acme.accel BMCs
    description: The logins of the servers' BMCs and of their cards'
    kind: cloud
    natural_key: {type: credential_type, name: acme.accel BMCs, kind: cloud}
    inputs:
      fields:
        - {id: username, label: Server BMC user, type: string}
        - {id: password, label: Server BMC password, type: string, secret: true}
        - {id: authority, label: Server BMC authority (PEM), type: string, multiline: true, help_text: Leave it empty for public authorities.}
        - {id: card_username, label: Card BMC user, type: string, help_text: Leave it empty for the server's.}
        - {id: card_password, label: Card BMC password, type: string, secret: true, help_text: Leave it empty for the server's.}
        - {id: card_authority, label: Card BMC authority (PEM), type: string, multiline: true, help_text: Leave it empty for the server's.}
      required: [username, password]
    injectors:
      file:
        template.authority: "{{ authority }}"
        template.card_authority: "{{ card_authority }}"
      env:
        ACCEL_BMC_USERNAME: "{{ username }}"
        ACCEL_BMC_PASSWORD: "{{ password }}"
        # AWX writes the file even for an empty field, and an empty file trusts no one.
        ACCEL_BMC_CA_PATH: "{% if authority %}{{ tower.filename.authority }}{% endif %}"
        ACCEL_CARD_BMC_USERNAME: "{{ card_username }}"
        ACCEL_CARD_BMC_PASSWORD: "{{ card_password }}"
        ACCEL_CARD_BMC_CA_PATH: "{% if card_authority %}{{ tower.filename.card_authority }}{% endif %}"

  # AWX's own OpenStack credential holds one identity, and `protect` needs two.
  - name: acme.accel clouds
    description: A whole clouds.yaml
    kind: cloud
    natural_key: {type: credential_type, name: acme.accel clouds, kind: cloud}
    inputs:
      fields:
        - {id: clouds, label: clouds.yaml, type: string, multiline: true, secret: true}
      required: [clouds]
    injectors:
      file:
        template.clouds: "{{ clouds }}"
      env:
        OS_CLIENT_CONFIG_FILE: "{{ tower.filename.clouds }}"
