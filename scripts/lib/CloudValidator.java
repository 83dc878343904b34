// SPDX-License-Identifier: Apache-2.0
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.URLDecoder;
import java.security.MessageDigest;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.*;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;

/**
 * Stands in for the token checks of Amazon MSK and Google's managed Kafka, in `scripts/kafka up --logins`.
 *
 * The AWS key `NAME.ANYTHING` belongs to the principal NAME, and has the secret `secret-of-NAME.ANYTHING`. Its session
 * token, if any, is `ends=SECONDS/+`. Google's access token for an account is `access-for-EMAIL`.
 */
public class CloudValidator implements AuthenticateCallbackHandler {
  private record Token(String value, String principalName, long lifetimeMs, Long startTimeMs, Set<String> scope)
      implements OAuthBearerToken {}

  @Override
  public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

  @Override
  public void close() {}

  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    for (var callback : callbacks) {
      if (!(callback instanceof OAuthBearerValidatorCallback check))
        throw new UnsupportedCallbackException(callback);
      try {
        var text = check.tokenValue();
        require(!text.contains("="), "padding");
        var token = text.contains(".") ? checkGoogle(text) : checkAmazon(text);
        require(token.lifetimeMs() > System.currentTimeMillis(), "expired");
        check.token(token);
      } catch (Exception refusal) {
        System.out.println("CloudValidator refuses a token: " + refusal);
        check.error("invalid_token", null, null);
      }
    }
  }

  private static Token checkGoogle(String text) throws Exception {
    var parts = text.split("\\.");
    var header = new ObjectMapper().readTree(decode(parts[0]));
    var claims = new ObjectMapper().readTree(decode(parts[1]));
    var account = claims.get("sub").asText();
    require(header.get("typ").asText().equals("JWT") && header.get("alg").asText().equals("GOOG_OAUTH2_TOKEN"),
            "header");
    require(claims.get("scope").asText().equals("kafka") && claims.get("iat").isNumber(), "claims");
    require(decode(parts[2]).equals("access-for-" + account), "access token");
    return new Token(text, account, claims.get("exp").asLong() * 1000, null, Set.of());
  }

  private static Token checkAmazon(String text) throws Exception {
    var url = new URI(decode(text));
    var query = new TreeMap<String, String>();
    for (var pair : url.getRawQuery().split("&"))
      query.put(pair.split("=")[0], pair.split("=")[1]);
    var signature = query.remove("X-Amz-Signature");
    require(query.remove("User-Agent") != null && query.get("Action").equals("kafka-cluster%3AConnect"), "action");
    require(url.getHost().equals("kafka.eu-west-1.amazonaws.com"), "region");
    var keyId = query.get("X-Amz-Credential").split("%2F")[0];
    var date = query.get("X-Amz-Date");
    var scope = date.substring(0, 8) + "/eu-west-1/kafka-cluster/aws4_request";
    var signed = new StringJoiner("&");
    query.forEach((name, value) -> signed.add(name + "=" + value));
    var request = String.join("\n", "GET", "/", signed.toString(), "host:" + url.getHost(), "", "host", hash(""));
    var key = ("AWS4secret-of-" + keyId).getBytes(UTF_8);
    for (var part : scope.split("/"))
      key = hmac(key, part);
    var wanted = hmac(key, String.join("\n", "AWS4-HMAC-SHA256", date, scope, hash(request)));
    require(HexFormat.of().formatHex(wanted).equals(signature), "signature");
    var end = Instant.from(DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX").parse(date)).getEpochSecond() +
              Long.parseLong(query.get("X-Amz-Expires"));
    if (query.containsKey("X-Amz-Security-Token"))
      end = Math.min(end, Long.parseLong(URLDecoder.decode(query.get("X-Amz-Security-Token"), UTF_8).split("[=/]")[1]));
    return new Token(text, keyId.split("\\.")[0], end * 1000, null, Set.of());
  }

  private static void require(boolean holds, String what) {
    if (!holds)
      throw new IllegalArgumentException(what);
  }

  private static String decode(String text) { return new String(Base64.getUrlDecoder().decode(text), UTF_8); }

  private static String hash(String text) throws Exception {
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
  }

  private static byte[] hmac(byte[] key, String text) throws Exception {
    var mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(text.getBytes(UTF_8));
  }
}
