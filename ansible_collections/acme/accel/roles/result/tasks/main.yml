---
- name: Note the outcome
  acme.accel.note_outcome:
    playbook: "{{ result_of }}"
    outcome: "{{ result_outcome }}"
    details: "{{ result_details | default({}) }}"
