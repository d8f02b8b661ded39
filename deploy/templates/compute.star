# Functions for computing with values, in a way that also works for the Helm chart.
#
# hack/chartgen makes the chart by rendering these templates with a placeholder for
# each value: the text ⟦$.Values.image⟧ stands for data.values.image. A template may
# write a value out, make it part of a string, test it with "if/end" and loop over it
# with "for/end". Starlark's own operators and methods would act on the placeholder's
# text, so use the functions below in their place. Each returns its result when it is
# given real values, and otherwise a placeholder that holds the Helm expression for it.

load("@ytt:data", "data")
load("@ytt:json", "json")
load("@ytt:struct", "struct")
load("@ytt:yaml", "yaml")

# True while hack/chartgen renders the templates. The schema refuses such a namespace.
for_helm = data.values.namespace.startswith("⟦")

def placeholder(expression):
  return "⟦" + expression + "⟧"
end

# A Helm action that takes a line of its own, such as "if X" or "end".
def action(text):
  return "⟪" + text + "⟫"
end

def has_placeholder(value):
  return for_helm and "⟦" in json.encode(value)
end

# Turns a map or a list of the values, or a YAML fragment, into Starlark's own types.
def plain(value):
  if type(value) == "yamlfragment":
    return yaml.decode(yaml.encode(value))
  end
  return struct.decode(value) if type(value) == "struct" else value
end

# Writes any value as one operand of a Helm expression.
def operand(value):
  value = plain(value)
  if type(value) == "dict":
    return _call("dict", [part for item in value.items() for part in item])
  elif type(value) == "list":
    return _call("list", value)
  elif not has_placeholder(value):
    return json.encode(value)
  end
  # Text and expressions take turns.
  parts = value.replace("⟧", "⟦").split("⟦")
  operands = [parts[i] if i % 2 else json.encode(parts[i]) for i in range(len(parts)) if parts[i]]
  return operands[0] if len(operands) == 1 else "(print " + " ".join(operands) + ")"
end

def _call(function, arguments):
  return "(" + " ".join([function] + [operand(argument) for argument in arguments]) + ")"
end

# Returns a placeholder for a call of Helm's function, or None if all arguments are real values.
def _helm(function, *arguments):
  return placeholder(_call(function, arguments)) if has_placeholder(list(arguments)) else None
end

# a and b
def both(a, b):
  return _helm("and", a, b) if has_placeholder(a) else a and b
end

# a or b or ...: the first that is not empty, or else the last.
def either(*values):
  return _helm("or", *values) or ([value for value in values if value] + [values[-1]])[0]
end

# not value
def negate(value):
  return _helm("not", value) or not value
end

# value in choices
def one_of(value, choices):
  return _helm("eq", value, *choices) or value in choices
end

# if_true if condition else if_false
def choose(condition, if_true, if_false):
  if has_placeholder(condition):
    return _helm("ternary", if_false, if_true, negate(condition))
  end
  return if_true if condition else if_false
end

# if, elif, ...: takes pairs of a condition and a result, and returns them with
# conditions of which only the first that held still holds.
def first_match(cases):
  exclusive = [cases[0]]
  for i in range(1, len(cases)):
    earlier = either(*[condition for condition, _ in cases[:i]])
    exclusive.append((both(negate(earlier), cases[i][0]), cases[i][1]))
  end
  return exclusive
end

def number(value):
  return _helm("int", value) or int(value)
end

def lower(text):
  return _helm("lower", text) or text.lower()
end

def trim(text):
  return _helm("trim", text) or text.strip()
end

def without_final_slash(text):
  return _helm("trimSuffix", "/", text) or (text[:-1] if text.endswith("/") else text)
end

# The directory of a file, given its absolute path.
def directory(path):
  return _helm("dir", path) or path.rpartition("/")[0] or "/"
end

# The kubelet expands $(NAME) in a container's arguments, and turns $$ into $.
def escape_dollars(text):
  return _helm("replace", "$", "$$", text) or text.replace("$", "$$")
end

def join(separator, texts):
  return _helm("join", separator, texts) or separator.join(list(texts))
end

def concat(first, second):
  return _helm("concat", first, second) or list(first) + list(second)
end

def to_json(value):
  return _helm("toJson", value) or json.encode(value)
end

# The keys of both maps. Where both have a key, the second wins. Either may be null.
def merge(first, second):
  first, second = either(plain(first), {}), either(plain(second), {})
  return _helm("mergeOverwrite", {}, first, second) or dict(first, **second)
end

# Stops the rendering with a message for the user. Write it as a document, under "if/end".
def refuse(message):
  return action("fail " + operand(message)) if for_helm else fail(message)
end
