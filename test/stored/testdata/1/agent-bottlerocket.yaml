format: 1
state:
  override:
    ours: {version-lock: v1.21.0, ignore-waves: true}
    owners: {version-lock: latest, ignore-waves: false}
  written: 1.21.0
