# Called by the lines that blocks.go adds to the templates. Only hack/chartgen uses this file.

load("@ytt:struct", "struct")
load("compute.star", "action", "has_placeholder", "operand", "placeholder")

# A list of maps is given to "for/end" as a struct: the placeholder of its items, and an example of one.
def _items(value):
  return value.items if type(value) == "struct" and hasattr(value, "example") else value
end

def _is_unknown(value):
  return type(_items(value)) == "string" and has_placeholder(_items(value))
end

# Each of these three returns a list of the actions to write, which is empty for a real value.
def open_if(condition):
  return [action("if " + operand(condition))] if _is_unknown(condition) else []
end

def open_range(name, items):
  return [action("range ${} := {}".format(name, operand(_items(items))))] if _is_unknown(items) else []
end

def close(value):
  return [action("end")] if _is_unknown(value) else []
end

# A list that only Helm will know is written as a single item, which stands for the loop's variable.
def loop_items(name, items):
  if not _is_unknown(items):
    return items
  end
  return [struct.encode(_placeholders(getattr(items, "example", None), "$" + name))]
end

def _placeholders(example, path):
  if type(example) == "dict" and example:
    return {key: _placeholders(example[key], path + "." + key) for key in example}
  end
  return placeholder(path)
end

# A placeholder is never empty, so a plain "if" would always take its first branch.
def must_be_known(condition):
  if _is_unknown(condition):
    fail('this condition depends on a value: use "if/end", which also works for the Helm chart')
  end
  return condition
end
