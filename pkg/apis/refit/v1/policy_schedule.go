package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Schedule says when nodes may be drained and rebooted.
type Schedule struct {
}

// Opening is a time in which a schedule is open.
type Opening struct {
	// start is its first instant.
	Start metav1.Time `json:"start"`
	// end is the first instant after it.
	End metav1.Time `json:"end"`
}
