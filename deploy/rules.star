# What a value must look like, beyond its type. Each rule is a piece of JSON
# Schema, so that the Helm chart's schema can be generated from it.

load("@ytt:json", "json")
load("@ytt:regexp", "regexp")
load("@ytt:yaml", "yaml")

def _text(title, pattern):
  return {"title": title, "type": ["string"], "pattern": "^(" + pattern + ")$"}
end

def _choice(*choices):
  return _text("one of " + ", ".join([c or '""' for c in choices]), "(?i)" + "|".join(choices))
end

# A number may be written in quotes, so the pattern accepts the same range as a string.
def _number(minimum, maximum, pattern):
  title = "a whole number from {} to {}".format(minimum, maximum)
  return dict(_text(title, pattern), type=["integer", "string"], minimum=minimum, maximum=maximum)
end

def _fields(**properties):
  return {"type": ["object"], "properties": properties, "additionalProperties": False}
end

def _optional(title, schema):
  return dict(schema, title=title, type=schema["type"] + ["null"])
end

_port = "[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]"
_byte = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_address = "((" + _byte + "\\.){3}" + _byte + "|\\[[0-9a-fA-F:]+\\]):(" + _port + ")"
_name = "[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?"
_label_name = "[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?"
_label_key = _text("the key of a label, such as example.com/rebooting", "(" + _name + "/)?" + _label_name)
_selector_keys = ["app.kubernetes.io/name", "app.kubernetes.io/component", "refit.dev/agent-pool", "pod-template-hash"]
_quantity = "[0-9]*\\.?[0-9]+([mkMGTPE]|[KMGTPE]i|[eE][0-9]+)?"

_string = {"type": ["string"]}
_map = {"type": ["object"]}
_quantities = dict(_map, additionalProperties=dict(_text("a quantity", _quantity), type=["string", "integer", "number"], minimum=0))

def _list(items):
  return {"type": ["array"], "items": items}
end

_requirements = _list(dict(
  _fields(key=_string, operator=dict(_string, enum=["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]), values=_list(_string)),
  required=["key", "operator"],
))

rules = {
  "address": _text("an IP address and a port, such as 10.0.0.1:443", _address),
  "affinity": _optional("a pod's affinity", _fields(
    nodeAffinity=_fields(
      requiredDuringSchedulingIgnoredDuringExecution=_fields(
        nodeSelectorTerms=_list(_fields(matchExpressions=_requirements, matchFields=_requirements)),
      ),
      preferredDuringSchedulingIgnoredDuringExecution=_list(_map),
    ),
    podAffinity=_map,
    podAntiAffinity=_map,
  )),
  "apiServer": _text("a URL such as https://10.0.0.1:6443", "|https://([-.a-zA-Z0-9]+|\\[[0-9a-fA-F:]+\\])(:(" + _port + "))?/?"),
  "days": _number(0, 9999, "0|[1-9][0-9]{0,3}"),
  "driver": _choice("auto", "bottlerocket", "sentinel", "command", "apt", "dnf", "fleetlock"),
  "duration": _text("a duration such as 90s or 1h30m", "|([0-9]+(\\.[0-9]+)?(ms|s|m|h))+"),
  "image": _text("an image reference such as registry.example.com/refit:v1.0.0", "[a-zA-Z0-9\\[][-a-zA-Z0-9._:/@\\]]*"),
  "labelKey": _label_key,
  "labels": _optional("a map of labels, with true and numbers in quotes", dict(_map, additionalProperties=_string)),
  "logFormat": _choice("json", "text"),
  "logLevel": _choice("debug", "info", "warn", "error"),
  "loopback": _text("a loopback IP address and a port, such as 127.0.0.1:333", "|(127(\\." + _byte + "){3}|\\[::1\\]):(" + _port + ")"),
  "name": _text("the name of a Kubernetes object", _name),
  "namespace": dict(
    _text("at most 63 lower-case letters, digits and inner hyphens, and not default or kube-*", "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"),
    **{"not": {"pattern": "^(default$|kube-)"}}
  ),
  "optionalName": _text("the name of a Kubernetes object", "|" + _name),
  "path": _text("the absolute path of a file", "|(/\\.?[^/.\\n][^/\\n]*)+"),
  "podLabels": _optional("a map of labels, with true and numbers in quotes, and without the keys that select Refit's pods: " + ", ".join(_selector_keys), dict(
    _map, propertyNames=_label_key, properties={key: False for key in _selector_keys}, additionalProperties=_text("the value of a label", "|" + _label_name),
  )),
  "poolName": _text("1 to 40 lower-case letters, digits and inner hyphens", "[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?"),
  "port": _number(0, 65535, "0|" + _port),
  "pullPolicy": dict(_string, title="one of IfNotPresent, Always, Never", enum=["IfNotPresent", "Always", "Never"]),
  "recipe": _choice("", "apt"),
  "replicas": _number(1, 99, "[1-9][0-9]?"),
  "resources": _optional("a map of requests and limits, with quantities such as 100m or 64Mi", _fields(requests=_quantities, limits=_quantities)),
  "scrapeInterval": _text("from 1s to 120s, or 1m or 2m", "([1-9][0-9]?|1[01][0-9]|120)s|[12]m"),
  "serverName": _text("a name or an IP address from a certificate, such as nats.example.com", "[-.:_a-zA-Z0-9]{0,253}"),
  "size": _text("a size such as 1Gi", _quantity),
  "streamReplicas": _number(1, 5, "[1-5]"),
  "tolerations": _optional("a list of tolerations", _list(_fields(
    key=_string,
    operator=dict(_string, enum=["Exists", "Equal"]),
    value=_string,
    effect=dict(_string, enum=["", "NoSchedule", "PreferNoSchedule", "NoExecute"]),
    tolerationSeconds={"type": ["integer"]},
  ))),
}

_types = {"NoneType": "null", "bool": "boolean", "int": "integer", "float": "number", "string": "string", "list": "array", "dict": "object"}

# Returns the path of the first part of value that breaks the schema, or None.
def _fault(schema, value, path):
  kind = _types.get(type(value))
  if kind not in schema["type"] or value not in schema.get("enum", [value]):
    return path
  end
  parts = []
  if kind == "string":
    if not regexp.match(schema.get("pattern", ""), value) or "not" in schema and regexp.match(schema["not"]["pattern"], value):
      return path
    end
  elif kind in ["integer", "number"]:
    if value < schema.get("minimum", value) or value > schema.get("maximum", value):
      return path
    end
  elif kind == "array":
    parts = [(schema["items"], value[i], "{}[{}]".format(path, i)) for i in range(len(value))]
  elif kind == "object":
    others = schema.get("additionalProperties", True)
    keys = list(value) + schema.get("required", [])
    parts = [(schema.get("properties", {}).get(key, others), value.get(key), "{}.{}".format(path, key)) for key in keys]
    parts += [(schema.get("propertyNames", True), key, "{}.{}".format(path, key)) for key in value]
  end
  for part_schema, part, part_path in parts:
    if part_schema == False:
      return part_path
    elif part_schema != True and _fault(part_schema, part, part_path) != None:
      return _fault(part_schema, part, part_path)
    end
  end
  return None
end

# The argument of @schema/validation for one of the rules.
def rule(name):
  def holds(value):
    fault = _fault(rules[name], yaml.decode(yaml.encode(value)), "")
    if fault:
      fail("see " + fault.lstrip("."))
    end
    return fault == None
  end
  return (rules[name]["title"], holds)
end

# hack/chartgen uses this in place of rule, to write the chart's schema.
def as_json(name):
  return json.encode(rules[name])
end
