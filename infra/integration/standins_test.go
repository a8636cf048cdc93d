//go:build integration

package integration

func startStandIns() func()        { return func() {} }
func configValues(root string) any { return nil }
