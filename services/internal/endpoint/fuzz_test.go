package endpoint

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func FuzzCredentialsAreOneHeaderAndShowInNoError(f *testing.F) {
	f.Add(true, "\r\n", "")
	f.Add(true, " two words", "")
	f.Add(false, "\n", "me")
	f.Add(false, "", "")
	f.Fuzz(func(t *testing.T, asToken bool, tail, username string) {
		const secret = "TheSecret"
		key := map[bool]string{true: "p.token", false: "p.password"}[asToken]
		login, err := readCredentials("p", map[string][]byte{key: []byte(secret + tail), "p.username": []byte(username)})
		if err == nil {
			// The server echoes what it was sent.
			_, sent, _ := strings.Cut(login.authorization, " ")
			err = login.Hide(errors.New(Status(http.StatusBadRequest) + sent))
			if strings.Contains(err.Error(), sent) && !strings.Contains(err.Error(), "[hidden]") {
				t.Errorf("the header shows in %v", err)
			}
		}
		if strings.ContainsAny(login.authorization, "\r\n") || strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("got %q, %v", login.authorization, err)
		}
	})
}
