# To read records or present: base64 -d | gunzip
apiVersion: refit.dev/v1
kind: NodeHistory
metadata: {name: current}
spec:
  records: H4sIAAAAAAAAA22Qz1LDIBDG7z7GnhNnoUkTc/YNrBcdDwQ2LTaBCFTH6eTdXapO/VOGA3z7g+/bPYJTE0EHTkABB2v4uB6ERo1UNqqWZaUbKm/Mqi/lgKqluhe6qhh+9tZR5iXKdYmrEsUG2w6R9wPXDY2UfgNyI+QZGFVMd0TuDyG6uv5BQHeEeadiDnk/b/ytSsSlQCp6d9KMyjYFzH60+p2lNx/2FGLOEOwrBZZ6n9JIwes9JdZZjPb0XFxLcY2wFBCTmubslihM0ImmkVUtW8yLq/RyIKc5RSUZVinRNKcI3eMRtkE5zgmq14aG7U6uqvpyniH46dMU2bSApMKW0jnGKUX4PzU8T22wzsbdJaL6IiJp70zMrZigLHe5xjyw3nu2Ei0u37f8SwoHujDO5Wm5+gB0dPm3HQIAAA==
  present: H4sIAAAAAAAAAx2Nuw6DMAxF936GZyKZBAgw9xPo0i0Eo/JK0gCqKsS/19TyYN1z5HuAMwtBDU5CAvvQ8Ylt1RU2l0KZLBVZjyRKq7XISXaVSfuiRcXy6AdHly9RFgKVwLTBskbkfTKfzbpBfUB4mfVqeITG381GjIKfB/vl7OPjRHGFM4F1M0u4/I3iAnWqtcxyWeI1TOm9k7P8J0OWI1kfu3/7ME7z4nwotFRw3n5+DqCB0QAAAA==
  index:
    since: "2025-01-26T12:00:00Z"
    droppedFor: Age
    written: "2026-03-02T12:00:00Z"
    gaps: [{from: "2025-06-01T00:00:00Z", until: "2025-06-03T00:00:00Z"}]
    parts: [{name: until-2026-02-01-1200-0a1b2c3d4e, until: "2026-02-01T12:00:00Z", bytes: 61234}]
