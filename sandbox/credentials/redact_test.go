package credentials

import "testing"

func TestRedacted(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"SET": "x"}[name] }
	for _, c := range []struct{ path, text, want string }{
		{".npmrc", "@auth0:registry=https://r/\r\n//r/:_authToken=x\r\nalways-auth=true\r\n_auth = eA==", "@auth0:registry=https://r/\r\nalways-auth=true\r\n"},
		{".npmrc", "//a/:_authToken=${SET}\n//b/:_authToken=${UNSET}\n", "//a/:_authToken=${SET}\n"},
		{".yarnrc.yml", "npmRegistryServer: https://r\nnpmAuthToken: x\n", "npmRegistryServer: https://r\n"},
		{"pip.conf", "extra-index-url =\n  https://me:p@ss@a/simple\n  https://b/x@y\n", "extra-index-url =\n  https://a/simple\n  https://b/x@y\n"},
		{"config", "[http]\n\textraHeader = basic \\\n more\n\tproxy = p\n", "[http]\n\tproxy = p\n"},
		{"config", "[url \"https://token:x@h/\"]\n\tinsteadOf = ssh://git@h/\n", "[url \"https://h/\"]\n\tinsteadOf = ssh://git@h/\n"},
		{"config", "[credential]\n\thelper = \"!f() { echo password=x; }; f\"\n", "[credential]\n"},
		{"settings.xml", "\ufeff<s><password>\nx</password><password>${env.SET}</password></s>", "\ufeff<s><password></password><password>${env.SET}</password></s>"},
		{".bashrc", "export PATH=/bin\nexport MY_API_KEY='x'\n", "export PATH=/bin\n"},
		{"config.fish", "set -x PATH /bin\nset -gx MY_TOKEN x\n", "set -x PATH /bin\n"},
		{".netrc", "machine h login me password x\n", ""},
		{"auth.json", `{"github-oauth": {"h": "x"}}`, "{}\n"},
	} {
		if got := string(Config{Path: c.path, Text: []byte(c.text)}.Redacted(getenv)); got != c.want {
			t.Errorf("%s: %q became %q; want %q", c.path, c.text, got, c.want)
		}
	}
}
