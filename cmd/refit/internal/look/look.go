// Package look holds the stylesheet that all of refit's HTML pages share: the palette in light and
// dark, the type, tables, tiles made of a dl, and the colours of an update's steps.
package look

import (
	_ "embed" // For the stylesheet.
	"html/template"
)

// CSS goes into a page's style element, before the page's own rules.
//
//go:embed look.css
var CSS template.CSS
