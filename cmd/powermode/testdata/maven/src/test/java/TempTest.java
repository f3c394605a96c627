public class TempTest {
    @org.junit.Test
    public void makesATemporaryFile() throws Exception {
        org.junit.Assert.assertTrue(java.io.File.createTempFile("calc", "").delete());
    }
}
