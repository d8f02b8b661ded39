# Checks the agent's pools, and gives each node to the first that selects it.

load("@ytt:data", "data")
load("@ytt:struct", "struct")
load("common.lib.yml", "plain")

_required = "requiredDuringSchedulingIgnoredDuringExecution"
_opposites = {"In": "NotIn", "NotIn": "In", "Exists": "DoesNotExist", "DoesNotExist": "Exists"}
_max_terms = 256

# AWS manages these hosts, and they admit no agent.
_own_hosts = {"key": "eks.amazonaws.com/compute-type", "operator": "NotIn", "values": ["fargate", "auto"]}

_default = struct.encode({
  "name": "default", "nodeSelector": {}, "affinity": {}, "tolerations": [], "driver": "auto", "resources": {},
  "checkInterval": "", "rebootCommand": "", "privateMounts": False,
  "bottlerocket": {"ignoreWaves": False}, "sentinel": {"file": "", "command": "", "timeout": ""},
  "command": {"recipe": "", "check": "", "stage": "", "apply": "", "timeout": ""},
})

pools = data.values.agent.pools or [_default]

def _refuse(index, problem):
  fail("value agent.pools[{}]{}".format(index, problem))
end

def check(index):
  pool = pools[index]
  driver, command = pool.driver.lower(), pool.command
  for broken, problem in [
    (pool.name in [other.name for other in pools[:index]], ".name must differ from that of every other pool"),
    (driver == "bottlerocket" and pool.rebootCommand.strip(), ".rebootCommand is not for the driver bottlerocket"),
    (driver not in ["auto", "bottlerocket"] and pool.bottlerocket.ignoreWaves, ".bottlerocket needs the driver bottlerocket or auto"),
    (driver not in ["auto", "sentinel"] and (pool.sentinel.file or pool.sentinel.command.strip() or pool.sentinel.timeout), ".sentinel needs the driver sentinel or auto"),
    (pool.sentinel.file and pool.sentinel.command.strip(), ".sentinel must have a file or a command, not both"),
    (driver != "command" and "".join(plain(command).values()).strip(), ".command needs the driver command"),
    (driver == "command" and not (command.recipe or command.check.strip() and command.apply.strip()), ".command must have a recipe, or check and apply"),
  ]:
    if broken:
      _refuse(index, problem)
    end
  end
end

def _terms(pool):
  return plain(pool.affinity).get("nodeAffinity", {}).get(_required, {}).get("nodeSelectorTerms") or [{}]
end

def _narrow(term, field, requirement):
  return dict(term, **{field: term.get(field, []) + [requirement]})
end

# Narrows terms to the nodes that the earlier pool does not select. Terms are
# alternatives, so each is repeated once for each way of missing that pool.
def _exclude(terms, labels, earlier):
  theirs = plain(pools[earlier].nodeSelector)
  if any([labels.get(key, theirs[key]) != theirs[key] for key in theirs]):
    return terms
  end
  for their_term in _terms(pools[earlier]):
    misses = [("matchExpressions", {"key": key, "operator": "NotIn", "values": [theirs[key]]}) for key in sorted(theirs) if key not in labels]
    for field in ["matchExpressions", "matchFields"]:
      for requirement in their_term.get(field, []):
        if requirement["operator"] not in _opposites:
          _refuse(earlier, ".affinity must not use Gt or Lt, or later pools cannot leave its nodes out")
        end
        misses.append((field, dict(requirement, operator=_opposites[requirement["operator"]])))
      end
    end
    terms = [_narrow(term, field, miss) for term in terms for field, miss in misses]
    if len(terms) > _max_terms:
      _refuse(earlier, " is too hard for later pools to leave out: select all pools by different values of one label")
    end
  end
  return terms
end

def affinity(index):
  pool = pools[index]
  terms = [_narrow(term, "matchExpressions", _own_hosts) for term in _terms(pool)]
  for earlier in range(index):
    terms = _exclude(terms, plain(pool.nodeSelector), earlier)
    if not terms:
      _refuse(index, " would get no node, because the pool {} comes first and selects them all".format(pools[earlier].name))
    end
  end
  own = plain(pool.affinity)
  return dict(own, nodeAffinity=dict(own.get("nodeAffinity", {}), **{_required: {"nodeSelectorTerms": terms}}))
end
