import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/** Groups a web log by visitor, and compresses the groups in parallel. */
public class Archive {
    static int compressedHash(List<String> lines) {
        var bytes = new ByteArrayOutputStream();
        try (var gzip = new GZIPOutputStream(bytes)) {
            gzip.write(String.join("\n", lines).getBytes());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return Arrays.hashCode(bytes.toByteArray());
    }

    public static void main(String[] arguments) throws IOException {
        var visitors = Files.readAllLines(Path.of(arguments[0])).stream().collect(
            Collectors.groupingBy(line -> line.split(" ")[0], TreeMap::new, Collectors.toList()));
        System.out.println(visitors.entrySet().parallelStream()
                               .map(entry -> entry.getKey() + " " + compressedHash(entry.getValue()))
                               .collect(Collectors.joining("\n")));
    }
}
