---
# awx import --conf.format yaml < templates.yml
# AWX ignores `shared`. Its first five entries name what must exist already: change them to match yours.
shared:
  organization: &organization {type: organization, name: Default}
  project: &project {type: project, name: acme.accel, organization: *organization}
  inventory: &inventory {type: inventory, name: acme.accel, organization: *organization}
  execution_environment: &execution_environment {type: execution_environment, name: acme.accel}
  credentials:
    - &bmcs
      type: credential
      name: acme.accel BMCs
      organization: *organization
      credential_type: {type: credential_type, name: acme.accel BMCs, kind: cloud}
    - &clouds
      type: credential
      name: acme.accel clouds
      organization: *organization
      credential_type: {type: credential_type, name: acme.accel clouds, kind: cloud}
    - &hosts
      type: credential
      name: acme.accel hosts
      organization: *organization
      credential_type: {type: credential_type, name: Machine, kind: ssh}

  template: &template
    job_type: run
    project: *project
    inventory: *inventory
    execution_environment: *execution_environment
    ask_limit_on_launch: true
    ask_job_type_on_launch: true
    ask_diff_mode_on_launch: true

  # No question has a default: consent is for one run.
  question: &question {type: text, required: false, default: "", min: 0, max: 65536}
  questions:
    - &interrupt
      <<: *question
      variable: accel_interrupt
      question_name: Which running servers may be restarted?
      question_description: Such as gpu[01:04],rack7-*,!rack7-09
    - &erase
      <<: *question
      variable: accel_erase
      question_name: What may be ERASED, if it does not answer?
      question_description: Such as gpu01:os,gpu01:dpu0,gpu01:drives
    - &reinstall
      <<: *question
      variable: accel_reinstall
      question_name: What must be ERASED and installed, although it answers?
      question_description: Such as gpu01:os
    - &rearm
      <<: *question
      variable: accel_rearm
      question_name: Which released servers must be checked again?
      question_description: Such as gpu01,rack7-*
    - &scrub_state
      <<: *question
      variable: accel_scrub_state
      question_name: What must become of the devices?
      question_description: See docs/operating.md.
      type: multiplechoice
      required: true
      choices: [scrubbed, held, unheld, rebaselined, cleared]
    - &scrub_devices
      <<: *question
      variable: accel_scrub_devices
      question_name: Which devices?
      question_description: Names from accel_devices, or PCI addresses, or the word all.
      required: true
    - &hold_reason
      <<: *question
      variable: accel_hold_reason
      question_name: Why are they held?
      question_description: For an unhold, this says which of your holds to end.
    - &hold_by
      <<: *question
      variable: accel_hold_by
      question_name: Whose hold is it?
      question_description: Leave it empty for your own.
    - &firmware
      <<: *question
      variable: accel_firmware_version
      question_name: Which firmware does a rebaseline expect?
      question_description: Such as 96.00.99.00.01

job_templates:
  # Never sliced: it must see every server. A workflow's answers reach it without a survey of its own.
  - <<: *template
    name: acme.accel check
    natural_key: &check {type: job_template, name: acme.accel check, organization: *organization}
    description: Check the whole inventory and the consent, and change nothing
    playbook: ansible_collections/acme/accel/playbooks/check.yml
    forks: 50
    related:
      credentials: [*bmcs]

  - <<: *template
    name: acme.accel provision
    natural_key: {type: job_template, name: acme.accel provision, organization: *organization}
    description: Bring up the cards, and then the servers
    playbook: ansible_collections/acme/accel/playbooks/provision.yml
    forks: 100
    survey_enabled: true
    related:
      credentials: [*bmcs]
      survey_spec:
        name: ""
        description: ""
        spec: [*interrupt, *erase, *reinstall]

  - <<: *template
    name: acme.accel site
    natural_key: {type: job_template, name: acme.accel site, organization: *organization}
    description: From powered off to rented out
    playbook: ansible_collections/acme/accel/playbooks/site.yml
    forks: 100
    survey_enabled: true
    ask_job_slice_count_on_launch: true
    related:
      credentials: [*bmcs, *clouds, *hosts]
      survey_spec:
        name: ""
        description: ""
        spec: [*interrupt, *erase, *reinstall]

  - <<: *template
    name: acme.accel scrub
    natural_key: {type: job_template, name: acme.accel scrub, organization: *organization}
    description: Retry, hold or rebaseline devices
    playbook: ansible_collections/acme/accel/playbooks/scrub.yml
    forks: 50
    survey_enabled: true
    related:
      credentials: [*clouds, *hosts]
      survey_spec:
        name: ""
        description: ""
        spec: [*scrub_state, *scrub_devices, *hold_reason, *hold_by, *firmware]

  - <<: *template
    name: acme.accel ironic_hook
    natural_key: {type: job_template, name: acme.accel ironic_hook, organization: *organization}
    description: Bring up the cards of Ironic's unused nodes, and provide them
    playbook: ansible_collections/acme/accel/playbooks/ironic_hook.yml
    forks: 100
    survey_enabled: true
    related:
      credentials: [*bmcs, *clouds]
      survey_spec:
        name: ""
        description: ""
        spec: [*interrupt, *erase, *rearm]

  # Never sliced: it compares servers with one another.
  - <<: *template
    name: acme.accel audit
    natural_key: {type: job_template, name: acme.accel audit, organization: *organization}
    description: Check the fleet, and change nothing
    playbook: ansible_collections/acme/accel/playbooks/audit.yml
    forks: 50
    extra_vars: '{"accel_audit_dir": "/tmp"}'
    related:
      credentials: [*clouds, *hosts]
      schedules:
        - name: Nightly
          rrule: DTSTART:20270101T030000Z RRULE:FREQ=DAILY;INTERVAL=1
          enabled: true
          unified_job_template: &audit {type: job_template, name: acme.accel audit, organization: *organization}
          natural_key: {type: schedule, name: Nightly, unified_job_template: *audit}

workflow_job_templates:
  - name: acme.accel rollout
    natural_key: &rollout {type: workflow_job_template, name: acme.accel rollout, organization: *organization}
    description: A check of the whole inventory, site in four slices, and then an audit
    organization: *organization
    survey_enabled: true
    related:
      survey_spec:
        name: ""
        description: ""
        spec: [*interrupt, *erase, *reinstall]
      workflow_nodes:
        - identifier: audit
          natural_key: &audit_node {type: workflow_job_template_node, identifier: audit, workflow_job_template: *rollout}
          workflow_job_template: *rollout
          unified_job_template: *audit
        - identifier: site
          natural_key: &site_node {type: workflow_job_template_node, identifier: site, workflow_job_template: *rollout}
          workflow_job_template: *rollout
          unified_job_template: {type: job_template, name: acme.accel site, organization: *organization}
          job_slice_count: 4
          related:
            always_nodes: [*audit_node]
        # Always, so that one bad entry stops no other server. A slice uses no consent that this has not passed.
        - identifier: check
          natural_key: {type: workflow_job_template_node, identifier: check, workflow_job_template: *rollout}
          workflow_job_template: *rollout
          unified_job_template: *check
          related:
            always_nodes: [*site_node]
