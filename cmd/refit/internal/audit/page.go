package audit

import (
	_ "embed" // For the page.
	"html/template"
	"io"

	"github.com/refit-operator/refit/cmd/refit/internal/look"
)

//go:embed page.html
var pageSource string

// WriteHTML writes one page, which has no script and loads nothing.
func (r Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{"minute": minute, "look": func() template.CSS { return look.CSS }}).Parse(pageSource)
	if err != nil {
		return err
	}
	return layout.Execute(w, r)
}
