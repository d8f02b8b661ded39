# Lists the agent's pools, and gives each node to the first pool that selects it.
#
# The result depends on how many pools there are, so hack/chartgen cannot work it out
# in advance. charts/refit/templates/_pools.tpl does the same for Helm: change both.

load("@ytt:data", "data")
load("@ytt:struct", "struct")
load("/values.lib.yml", "pool_values")
load("compute.star", "for_helm", "operand", "placeholder", "plain")

_required = "requiredDuringSchedulingIgnoredDuringExecution"
_opposites = {"In": "NotIn", "NotIn": "In", "Exists": "DoesNotExist", "DoesNotExist": "Exists"}
_max_terms = 256

# AWS manages the hosts of Fargate and EKS Auto Mode, and they admit no agent.
_not_managed_by_aws = {"key": "eks.amazonaws.com/compute-type", "operator": "NotIn", "values": ["fargate", "auto"]}

# In a schema, a list holds an example of its items. Its default is empty.
def _defaults(schema):
  if type(schema) == "dict":
    return {key: _defaults(schema[key]) for key in schema}
  end
  return [] if type(schema) == "list" else schema
end

_default_pool = dict(_defaults(plain(pool_values())), name="default")

def _refuse(index, problem):
  fail("value agent.pools[{}]{}".format(index, problem))
end

# Returns the settings of each pool, and its place in the list as the field index.
def pools():
  if for_helm:
    return struct.make(items=placeholder('(include "refit.pools" $ | fromJsonArray)'), example=dict(_default_pool, index=0))
  end
  given = [plain(pool) for pool in data.values.agent.pools] or [_default_pool]
  for index in range(len(given)):
    if given[index]["name"] in [other["name"] for other in given[:index]]:
      _refuse(index, ".name must differ from that of every other pool")
    end
  end
  return [struct.encode(dict(given[index], index=index)) for index in range(len(given))]
end

def _map(value):
  return plain(value) or {}
end

def _terms(pool):
  return _map(pool.affinity).get("nodeAffinity", {}).get(_required, {}).get("nodeSelectorTerms") or [{}]
end

def _narrow(term, field, requirement):
  return dict(term, **{field: term.get(field, []) + [requirement]})
end

# Narrows node selector terms to the nodes that an earlier pool does not select. A node
# needs to match only one term, so each term is repeated for each way to miss that pool.
def _exclude(terms, labels, earlier):
  theirs = _map(earlier.nodeSelector)
  if any([labels.get(key, theirs[key]) != theirs[key] for key in theirs]):
    return terms
  end
  for their_term in _terms(earlier):
    misses = [("matchExpressions", {"key": key, "operator": "NotIn", "values": [theirs[key]]}) for key in sorted(theirs) if key not in labels]
    for field in ["matchExpressions", "matchFields"]:
      for requirement in their_term.get(field, []):
        if requirement["operator"] not in _opposites:
          _refuse(earlier.index, ".affinity must not use Gt or Lt, because later pools could not exclude its nodes")
        end
        misses.append((field, dict(requirement, operator=_opposites[requirement["operator"]])))
      end
    end
    terms = [_narrow(term, field, miss) for term in terms for field, miss in misses]
    if len(terms) > _max_terms:
      _refuse(earlier.index, " is too hard for later pools to exclude, as that takes more than 256 node selector terms: give every pool a nodeSelector with a different value of the same label")
    end
  end
  return terms
end

# Returns the pool's own affinity, narrowed to the nodes that no earlier pool selects.
def affinity(pool):
  if for_helm:
    return placeholder('(include "refit.poolAffinity" (list $ (int {})) | fromJson)'.format(operand(pool.index)))
  end
  terms = [_narrow(term, "matchExpressions", _not_managed_by_aws) for term in _terms(pool)]
  for earlier in pools()[:pool.index]:
    terms = _exclude(terms, _map(pool.nodeSelector), earlier)
    if not terms:
      _refuse(pool.index, " would get no node, because the pool {} comes first and selects all of its nodes: put the narrower pool first".format(earlier.name))
    end
  end
  own = _map(pool.affinity)
  return dict(own, nodeAffinity=dict(own.get("nodeAffinity", {}), **{_required: {"nodeSelectorTerms": terms}}))
end
